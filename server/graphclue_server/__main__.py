from graphclue_server.cli import main

main()
