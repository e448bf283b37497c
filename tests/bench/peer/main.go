// Command peer is the instant agent in the form that ralphex calls: one process per turn, the prompt on its input.
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
)

const finding = "work.txt:1 is wrong"

func main() {
	prompt, err := io.ReadAll(os.Stdin)
	check(err)
	if slices.Contains(os.Args, "--print") {
		fmt.Printf(`{"type":"assistant","message":{"content":[{"type":"text","text":%q}]}}`+"\n", implement(prompt))
		return
	}
	if change, _ := os.ReadFile("work.txt"); os.Getenv("PEER_PICKY") != "" && !bytes.HasPrefix(change, []byte("fix")) {
		fmt.Println(finding)
		return
	}
	fmt.Println("NO ISSUES FOUND")
}

func implement(prompt []byte) (answer string) {
	plan, err := os.ReadFile("plan.md")
	check(err)
	switch {
	case bytes.Contains(plan, []byte("- [ ]")):
		check(os.WriteFile("plan.md", bytes.ReplaceAll(plan, []byte("- [ ]"), []byte("- [x]")), 0o600))
		check(os.WriteFile("work.txt", []byte("implement\n"), 0o600))
		return "<<<RALPHEX:ALL_TASKS_DONE>>>"
	case bytes.Contains(prompt, []byte(finding)):
		check(os.WriteFile("work.txt", []byte("fix\n"), 0o600))
		return "Changed work.txt."
	case bytes.Contains(prompt, []byte("CODEX_REVIEW_DONE")):
		return "<<<RALPHEX:CODEX_REVIEW_DONE>>>"
	}
	return "<<<RALPHEX:REVIEW_DONE>>>"
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
