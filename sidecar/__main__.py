from sidecar.cli.main import main

main(prog_name="shoc")
