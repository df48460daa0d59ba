from brainsweep.cli.app import main

main()
