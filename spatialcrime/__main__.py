from spatialcrime.cli import main

main()
