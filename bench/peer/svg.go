package main

import (
	"fmt"
	"html"
	"os"
	"strings"
)

// A chart has no background, and only middle tones, because an image cannot tell whether its page
// is light or dark.
const (
	inkColor      = "#78818c"
	spillwayColor = "#2f81f7"
	duckColor     = "#c98a12"
	failureColor  = "#e5534b"
)

const (
	chartWidth = 720
	lineHeight = 17
	fontSize   = 12
	// charWidth is a generous mean, for making room for a text.
	charWidth = 6.6
)

// Attributes of texts and lines.
const (
	centered     = ` text-anchor="middle"`
	rightAligned = ` text-anchor="end"`
	bold         = ` font-weight="600"`
	faint        = ` stroke-opacity=".25"`
	dashed       = ` stroke-dasharray="4 3"`
	thick        = ` stroke-width="2"`
)

// svg is a picture being drawn.
type svg struct {
	title  string
	body   strings.Builder
	height float64 // of what has been drawn
}

// newSVG starts a picture with a title and a line below it.
func newSVG(title, subtitle string) *svg {
	s := &svg{title: title}
	s.text(0, 10, inkColor, bold+` font-size="15"`, title)
	s.text(0, 30, inkColor, "", subtitle)
	return s
}

func (s *svg) element(bottom float64, format string, args ...any) {
	s.height = max(s.height, bottom)
	s.body.WriteString(fmt.Sprintf(format, args...) + "\n")
}

// text is centered on y.
func (s *svg) text(x, y float64, color, attributes, text string) {
	s.element(y+fontSize, `<text x="%.4g" y="%.4g" fill="%s"%s>%s</text>`, x, y+fontSize/3, color, attributes, html.EscapeString(text))
}

// footnote adds a line below all else.
func (s *svg) footnote(color, text string) { s.text(0, s.height+lineHeight-fontSize, color, "", text) }

func (s *svg) line(x1, y1, x2, y2 float64, color, attributes string) {
	s.element(max(y1, y2), `<path d="M%.4g %.4gL%.4g %.4g" stroke="%s"%s/>`, x1, y1, x2, y2, color, attributes)
}

func (s *svg) bar(x, y, width, height float64, color string) {
	s.element(y+height, `<rect x="%.4g" y="%.4g" width="%.4g" height="%.4g" rx="2" fill="%s"/>`, x, y, width, height, color)
}

func (s *svg) dot(x, y float64, color string) {
	s.element(y, `<circle cx="%.4g" cy="%.4g" r="3.5" fill="%s"/>`, x, y, color)
}

func (s *svg) String() string {
	const margin = 6
	width, height := chartWidth+2*margin, s.height+2*margin
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%.0f" viewBox="-%d -%[3]d %[1]d %.0[2]f" role="img" `+
		`font-family="system-ui, Helvetica, Arial, sans-serif" font-size="%[4]d">`+"\n<title>%s</title>\n%s</svg>\n",
		width, height, margin, fontSize, html.EscapeString(s.title), &s.body)
}

// save does nothing without a path.
func (s *svg) save(path string) error {
	if path == "" {
		return nil
	}
	return os.WriteFile(path, []byte(s.String()), 0o644)
}
