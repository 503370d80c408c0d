from fuzzydsl.cli import main

main(prog_name="fuzzydsl")
