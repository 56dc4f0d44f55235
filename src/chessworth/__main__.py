from chessworth.cli.main import main

main()
