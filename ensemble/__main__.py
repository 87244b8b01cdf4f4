from ensemble.cli.main import main

main()
