from photolore.cli import main

main(prog_name="photolore")
