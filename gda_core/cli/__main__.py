from gda_core.cli import main

main()
