from blackbox_learn.cli import main

main()
