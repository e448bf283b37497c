// Command instant is a custom agent that does the least that the job protocol allows.
package main

import (
	"bufio"
	"bytes"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func main() {
	takes := flag.Duration("takes", 0, "how long each job takes")
	picky := flag.Bool("picky", false, "reject whatever has not been through a fix job")
	flag.Parse()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		_, brief, _ := strings.Cut(strings.TrimSuffix(lines.Text(), " and follow it."), ": read ")
		folder := filepath.Dir(brief)
		time.Sleep(*takes)
		check(os.WriteFile(filepath.Join(folder, "report.md"), []byte(work(folder, *picky)), 0o600))
		check(exec.Command(os.Getenv("MAM_BIN"), "job", "done", filepath.Base(folder)).Run())
	}
}

func work(folder string, picky bool) (report string) {
	job, err := os.ReadFile(filepath.Join(folder, "job.json"))
	check(err)
	for _, kind := range []string{"implement", "fix"} {
		if bytes.Contains(job, []byte(`"kind": "`+kind+`"`)) {
			check(os.WriteFile("work.txt", []byte(kind+" "+folder+"\n"), 0o600))
			return "Changed work.txt.\n"
		}
	}
	if change, _ := os.ReadFile("work.txt"); picky && !bytes.HasPrefix(change, []byte("fix")) {
		return "[VERDICT: NOT PASS]\n"
	}
	return "[VERDICT: PASS]\n"
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
