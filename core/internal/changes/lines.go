package changes

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pmezard/go-difflib/difflib"
)

// undoneText is a file's text with one edit taken out of it.
type undoneText struct {
	// without is the text less what it held of the edit.
	without string
	// rest is the edit's old text with those parts applied. It differs from the new text by the parts that were absent.
	rest string
	// mixed is set if somebody has reworded lines of the edit. The reworded lines are taken out too.
	mixed bool
}

// undoLines takes the edit that led from before to after out of now, a text that may hold all, part or none of it.
// A three-way merge would report a conflict wherever somebody else wrote next to the edit, or in its place.
func undoLines(before, after, now string, dormant bool) undoneText {
	u := lineUndo{
		before: newAlignedText(before, now), after: newAlignedText(after, now), now: splitLines(now),
		dormant: dormant, dropped: map[int]bool{}, restored: map[int][]string{},
	}
	u.nowCount = countLines(u.now)
	u.newLines = map[string][]int{}
	for at, line := range u.now {
		if u.isNew(at) {
			u.newLines[strings.TrimSpace(line)] = append(u.newLines[strings.TrimSpace(line)], at)
		}
	}
	var rest, without []string
	for _, hunk := range difflib.NewMatcher(u.before.lines, u.after.lines).GetOpCodes() {
		if hunk.Tag == 'e' { // These lines are equal.
			rest = append(rest, u.before.lines[hunk.I1:hunk.I2]...)
		} else {
			rest = append(rest, u.undoHunk(hunk)...)
		}
	}
	for at, line := range u.now {
		if without = append(without, u.restored[at]...); !u.dropped[at] {
			without = append(without, line)
		}
	}
	without = append(without, u.restored[len(u.now)]...)
	withoutLike, restLike := now, before
	if isUnended(now) == isUnended(after) {
		withoutLike, restLike = before, after
	}
	return undoneText{joinLines(without, withoutLike), joinLines(rest, restLike), u.mixed}
}

// nowhere is the position of a line that the current text does not have.
const nowhere = -1

// alignedText is one side of an edit, matched line by line with the current text.
type alignedText struct {
	lines []string
	count map[string]int
	// at gives the position of each line in the current text, and taken is the set of those positions.
	at    []int
	taken map[int]bool
}

func newAlignedText(text, now string) alignedText {
	t := alignedText{lines: splitLines(text), taken: map[int]bool{}}
	t.count, t.at = countLines(t.lines), slices.Repeat([]int{nowhere}, len(t.lines))
	for _, block := range difflib.NewMatcher(t.lines, splitLines(now)).GetMatchingBlocks() {
		for i := range block.Size {
			t.at[block.A+i], t.taken[block.B+i] = block.B+i, true
		}
	}
	return t
}

// lineUndo is the work of undoLines. A position is the number of a line in the current text.
type lineUndo struct {
	before, after alignedText
	now           []string
	nowCount      map[string]int
	// newLines gives the positions of the lines that match neither side of the edit, by their text without indentation.
	newLines       map[string][]int
	dormant, mixed bool
	dropped        map[int]bool
	// restored holds the deleted lines to put back before each position.
	restored map[int][]string
}

func (u *lineUndo) isNew(at int) bool {
	return !u.before.taken[at] && !u.after.taken[at] && !u.dropped[at]
}

// undoHunk undoes one run of changed lines, and returns its part of undoneText.rest.
func (u *lineUndo) undoHunk(hunk difflib.OpCode) (rest []string) {
	removed, added := u.before.lines[hunk.I1:hunk.I2], u.after.lines[hunk.J1:hunk.J2]
	start, end := u.placeOf(hunk)
	present, lost := u.dropAdded(hunk)
	var others []string
	for at := start; at < end; at++ {
		if u.isNew(at) {
			others = append(others, u.now[at])
		}
	}
	reworded := !u.dormant && u.dropReworded(wordsIn(lost, removed), start, end, others)
	missing, back := u.findRemoved(hunk)
	switch {
	case len(present) > 0 || reworded:
	case len(added) == 0 && hasMostOf(wordsIn(missing, nil), others):
		return removed // The deletion was undone, and then somebody edited the lines.
	case len(added) > 0 && (u.dormant || len(others) >= len(missing)):
		return removed // Somebody else's lines now stand for the removed ones.
	}
	// The removed lines go back where the added ones were, or else beside the neighbour that is still there.
	place := start
	if hunk.J1 > 0 && u.after.at[hunk.J1-1] == nowhere {
		for place < end && !u.dropped[place] {
			place++
		}
	}
	u.restored[place] = append(u.restored[place], missing...)
	return append(back, present...)
}

// placeOf returns the positions between the nearest neighbours of a hunk that the current text still has.
func (u *lineUndo) placeOf(hunk difflib.OpCode) (start, end int) {
	for j := hunk.J1 - 1; j >= 0 && start == 0; j-- {
		start = u.after.at[j] + 1
	}
	for _, at := range u.after.at[hunk.J2:] {
		if at != nowhere {
			return start, at
		}
	}
	return start, len(u.now)
}

// dropAdded drops the lines that a hunk added, also where they were moved or indented, and says which it found.
// Lines that any text may have, such as a closing brace, count only along with a telling one, or if all are there.
func (u *lineUndo) dropAdded(hunk difflib.OpCode) (present, lost []string) {
	var positions []int
	var telling bool
	for j := hunk.J1; j < hunk.J2; j++ {
		line, at := u.after.lines[j], u.after.at[j]
		switch {
		case at != nowhere && !u.before.taken[at]:
			telling = telling || hasWords(line)
		case at != nowhere && u.nowCount[line] > u.before.count[line]:
		default:
			at = u.findMoved(line)
			telling = telling || at != nowhere && hasWords(line) && u.before.count[line] == 0
		}
		if at == nowhere {
			lost = append(lost, line)
		} else {
			present, positions, u.dropped[at] = append(present, line), append(positions, at), true
		}
	}
	if telling || len(lost) == 0 {
		return present, lost
	}
	for _, at := range positions {
		delete(u.dropped, at)
	}
	return nil, u.after.lines[hunk.J1:hunk.J2]
}

func (u *lineUndo) findMoved(line string) int {
	for _, at := range u.newLines[strings.TrimSpace(line)] {
		if !u.dropped[at] {
			return at
		}
	}
	return nowhere
}

// dropReworded drops the other lines in a hunk's place if they hold most of the words of its lost lines.
func (u *lineUndo) dropReworded(lostWords map[string]bool, start, end int, others []string) bool {
	if !hasMostOf(lostWords, others) {
		return false
	}
	isLost := func(word string) bool { return lostWords[word] }
	for at := start; at < end; at++ {
		if u.isNew(at) && slices.ContainsFunc(splitWords(u.now[at]), isLost) {
			u.dropped[at] = true
		}
	}
	u.mixed = true
	return true
}

// findRemoved splits the lines that a hunk removed into those that are still missing and those that are back.
func (u *lineUndo) findRemoved(hunk difflib.OpCode) (missing, back []string) {
	var telling bool
	for i := hunk.I1; i < hunk.I2; i++ {
		line, unmatched := u.before.lines[i], u.before.at[i] == nowhere
		telling = telling || unmatched && hasWords(line)
		if unmatched || u.nowCount[line] < u.before.count[line] {
			missing = append(missing, line)
		} else {
			back = append(back, line)
		}
	}
	if telling || len(back) == 0 {
		return missing, back
	}
	return nil, slices.Clone(u.before.lines[hunk.I1:hunk.I2])
}

// isUnended reports whether a text's last line has no line break.
func isUnended(text string) bool { return text != "" && !strings.HasSuffix(text, "\n") }

// splitLines ends every line, so that a last line still matches once another has been added after it.
func splitLines(text string) []string {
	if isUnended(text) {
		text += "\n"
	}
	return slices.Collect(strings.Lines(text))
}

// joinLines returns a text that ends as another one does, with or without a line break.
func joinLines(lines []string, like string) string {
	text := strings.Join(lines, "")
	if isUnended(like) {
		return strings.TrimSuffix(text, "\n")
	}
	return text
}

func countLines(lines []string) map[string]int {
	count := map[string]int{}
	for _, line := range lines {
		count[line]++
	}
	return count
}

func splitWords(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func hasWords(line string) bool { return len(splitWords(line)) > 0 }

// wordsIn is the set of words that lines have and except has not.
func wordsIn(lines, except []string) map[string]bool {
	words := map[string]bool{}
	for _, word := range splitWords(strings.Join(lines, "\n")) {
		words[word] = true
	}
	for _, word := range splitWords(strings.Join(except, "\n")) {
		delete(words, word)
	}
	return words
}

// hasMostOf reports whether lines hold three quarters of the words.
func hasMostOf(words map[string]bool, lines []string) bool {
	shared := 0
	for word := range wordsIn(lines, nil) {
		if words[word] {
			shared++
		}
	}
	return shared > 0 && 4*shared >= 3*len(words)
}
