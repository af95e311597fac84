from geese_swarm.cli.main import main

main()
