#!/bin/sh
# Install Stockfish with the system's package manager. `make setup` calls this when it finds none,
# and says what to do by hand if there is still none afterwards.
if [ -n "$CHESSWORTH_STOCKFISH" ] || command -v stockfish >/dev/null || [ -x /usr/games/stockfish ]; then
    exit 0
elif command -v apt-get >/dev/null; then
    echo "Installing Stockfish with apt."
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    $sudo apt-get install -y -qq stockfish
elif command -v brew >/dev/null; then
    echo "Installing Stockfish with Homebrew."
    brew install stockfish
fi
