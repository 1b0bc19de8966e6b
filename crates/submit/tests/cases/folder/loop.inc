include : loop.inc
