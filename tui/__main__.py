from paneward.tui.cli.main import main

main()
