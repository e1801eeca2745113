#!/bin/sh
# npm runs this before it packs a checkout or a clone.
set -e

# For a global install from git, npm 11 and older link the package to a clone that they then delete, and report success.
linked=$(readlink -f "$npm_config_global_prefix/lib/node_modules/sqlstep" || true)
if [ -n "$_PACOTE_NO_PREPARE_" ] && [ "$linked" = "$(pwd -P)" ]; then
  echo "Cannot install sqlstep: this npm would leave a global install from git with no command. Add --install-links" >&2
  exit 1
fi

exec npx -y --include=optional deno@2.9.10 task build
