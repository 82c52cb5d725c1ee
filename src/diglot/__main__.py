from diglot.cli.app import main

main()
