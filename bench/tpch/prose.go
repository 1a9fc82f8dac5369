package tpch

import (
	"slices"
	"strings"

	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// proseSize is the length of the text from which comments are cut. Clause
// 4.2.2.10 has 300 MB, which would take longer to write than all of scale factor 1.
const proseSize = 8 << 20

// comment returns random pieces of the prose, as spans of it.
func (db *database) comment(name string, minLen, maxLen int) column {
	s := newStream(name)
	return column{
		Field: vector.Field{Name: name, Type: varcharType},
		stats: source.ColumnStats{Distinct: manyValues},
		generate: func(b *buffer, rows []int64) *vector.Vector {
			v := b.NewSpans(varcharType, len(rows), db.prose())
			for i, row := range rows {
				v.Starts[i], v.Ends[i] = cut(s.at(row), minLen, maxLen)
			}
			return v
		},
	}
}

// cut chooses a span of the prose.
func cut(d dice, minLen, maxLen int) (start, end uint32) {
	start = uint32(d.roll(proseSize - maxLen))
	return start, start + uint32(minLen+d.roll(maxLen-minLen+1))
}

// reviewedComment is comment, but of every 2,000 rows one matches
// Customer%Complaints and another Customer%Recommends.
func (db *database) reviewedComment(name string, minLen, maxLen int) column {
	const reviewer, rowsPerReview = "Customer", 2000
	verdicts := [...]string{"Complaints", "Recommends"}
	s, reviews, places := newStream(name), newStream(name+" review"), newStream(name+" place")
	return written(name, maxLen, manyValues, func(text []byte, row int64) []byte {
		start, end := cut(s.at(row), minLen, maxLen)
		text = append(text, db.prose()[start:end]...)

		var reviewed [len(verdicts)]int
		chooseDistinct(reviewed[:], rowsPerReview, stream(reviews.at(row/rowsPerReview)))
		if i := slices.Index(reviewed[:], int(row%rowsPerReview)); i >= 0 {
			comment, d := text[len(text)-int(end-start):], places.at(row)
			slack := len(comment) - len(reviewer) - len(verdicts[i])
			a, b := d.roll(slack+1), d.roll(slack+1)
			copy(comment[min(a, b):], reviewer)
			copy(comment[max(a, b)+len(reviewer):], verdicts[i])
		}
		return text
	})
}

// A rule is a symbol of the grammar: the phrases that it can become, each
// listed as many times as its weight.
type rule []*phrase

// A phrase is some text, followed by what each of some rules becomes.
type phrase struct {
	text  string
	rules []rule
}

func (r rule) or(weight int, text string, rules ...rule) rule {
	return append(r, slices.Repeat(rule{{text, rules}}, weight)...)
}

// orWords adds each word of a list, with the space before it.
func (r rule) orWords(weight int, words string) rule {
	for _, word := range list(words) {
		r = r.or(weight, " "+word)
	}
	return r
}

// grammar returns the sentence of clause 4.2.2.14. The specification says that
// choices are weighted, but not how; these weights follow the frequencies in
// DuckDB's TPC-H data, so that patterns such as query 13's match as many rows.
func grammar() rule {
	noun := rule{}.
		orWords(40, "packages, requests, accounts, deposits").
		orWords(20, "foxes, ideas, theodolites, pinto beans, instructions").
		orWords(10, "dependencies, excuses, platelets, asymptotes").
		orWords(5, "courts, dolphins").
		orWords(1, `multipliers, sauternes, warthogs, frets, dinos, attainments, somas, Tiresias', patterns,
			forges, braids, hockey players, frays, warhorses, dugouts, notornis, epitaphs, pearls, tithes,
			waters, orbits, gifts, sheaves, depths, sentiments, decoys, realms, pains, grouches, escapades`)
	verb := rule{}.
		orWords(20, "sleep, wake, are, cajole, haggle").
		orWords(10, "nag, use, boost").
		orWords(5, "affix, detect, integrate").
		orWords(1, `maintain, nod, was, lose, sublate, solve, thrash, promise, engage, hinder, print, x-ray,
			breach, eat, grow, impress, mold, poach, serve, run, dazzle, snooze, doze, unwind, kindle, play,
			hang, believe, doubt`)
	adjective := rule{}.
		orWords(50, "regular").
		orWords(40, "final, ironic").
		orWords(30, "even").
		orWords(20, "bold, special, pending, unusual, express").
		orWords(10, "silent").
		orWords(1, `furious, sly, careful, blithe, quick, fluffy, slow, quiet, ruthless, thin, close, dogged,
			daring, brave, stealthy, permanent, enticing, idle, busy`)
	adverb := rule{}.
		orWords(50, "furiously, slyly, carefully").
		orWords(40, "blithely").
		orWords(30, "quickly").
		orWords(20, "fluffily").
		orWords(1, `sometimes, always, never, slowly, quietly, ruthlessly, thinly, closely, doggedly, daringly,
			bravely, stealthily, permanently, enticingly, idly, busily, regularly, finally, ironically, evenly,
			boldly, silently`)
	preposition := rule{}.
		orWords(50, "about, above, according to, across, after").
		orWords(40, "against, along").
		orWords(30, "alongside of, among").
		orWords(20, "around").
		orWords(10, "at").
		orWords(1, `atop, before, behind, beneath, beside, besides, between, beyond, by, despite, during, except,
			for, from, in place of, inside, instead of, into, near, of, on, outside, over, past, since, through,
			throughout, to, toward, under, until, up, upon, without, with, within`)
	auxiliary := rule{}.
		orWords(1, `do, may, might, shall, will, would, can, could, should, ought to, must, will have to,
			shall have to, could have to, should have to, must have to, need to, try to`)
	terminator := rule{}.or(50, ".")
	for mark := range strings.FieldsSeq("; : ? ! --") {
		terminator = terminator.or(1, mark)
	}

	nounPhrase := rule{}.
		or(1, "", noun).
		or(2, "", adjective, noun).
		or(1, "", adjective, rule{}.or(1, ",", adjective), noun).
		or(5, "", adverb, adjective, noun)
	verbPhrase := rule{}.
		or(30, "", verb).
		or(1, "", auxiliary, verb).
		or(40, "", verb, adverb).
		or(1, "", auxiliary, verb, adverb)
	prepositional := rule{}.or(1, "", preposition, rule{}.or(1, " the", nounPhrase))
	return rule{}.
		or(3, "", nounPhrase, verbPhrase, terminator).
		or(3, "", nounPhrase, verbPhrase, prepositional, terminator).
		or(3, "", nounPhrase, verbPhrase, nounPhrase, terminator).
		or(1, "", nounPhrase, prepositional, verbPhrase, nounPhrase, terminator).
		or(1, "", nounPhrase, prepositional, verbPhrase, prepositional, terminator)
}

// writeProse returns proseSize bytes of random sentences.
func writeProse() []byte {
	const longSentence = 1024
	a := author{text: make([]byte, 0, proseSize+longSentence), stream: newStream("prose")}
	for sentence := grammar(); len(a.text) < proseSize; {
		a.write(sentence)
	}
	return a.text[:proseSize]
}

type author struct {
	text    []byte
	stream  stream
	choices int64
}

func (a *author) write(r rule) {
	a.choices++
	d := a.stream.at(a.choices)
	p := r[d.roll(len(r))]
	a.text = append(a.text, p.text...)
	for _, next := range p.rules {
		a.write(next)
	}
}
