from ogive.cli.main import main

main()
