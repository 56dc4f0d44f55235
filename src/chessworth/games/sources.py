from chessworth.games.reading import find_files as find_files
