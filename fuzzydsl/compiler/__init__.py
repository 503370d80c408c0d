"""Model to program (`lowering`), program to its derivative (`reverse`), and programs to code that runs."""
