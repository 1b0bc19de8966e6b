#!/bin/sh
# Stands in for the courier: SCHEME://HOST/PATH is the file /volume/HOST/PATH.
set -eu
address=${2#*://}
address=${address#*@}
file=/volume/${address%\?*}
if [ "${AWS_ACCESS_KEY_ID-}" != key ]; then
  echo "$2 answered 403" >&2
  exit 1
fi
case $1 in
  get) exec cat "$file" ;;
  put) mkdir -p "${file%/*}" && exec cat >"$file" ;;
  list) exec find "$file" -type f -printf '%P\0' ;;
esac
