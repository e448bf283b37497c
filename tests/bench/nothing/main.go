// Command nothing is the minimal Go program whose start is part of a hand-off's floor.
package main

func main() {}
