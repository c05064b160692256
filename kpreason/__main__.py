from kpreason.cli import main

main()
