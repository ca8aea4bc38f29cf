package acceptance

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/store/solidstore/solidtest"
)

func followThePodGuide(r *reader) {
	r.env = []string{"POD=" + solidtest.Shared(r.T).Container()}
	r.haveKey("credentials.json")
	plants := func() []string { return r.filledRows("Plants", "name", "colour") }

	r.run(r.upTo("sheetsync sync --once"))
	r.same("the names", r.filledRows("Plants", "name"), []string{"Curly kale", "Runner bean"})
	r.sheet.Set("Plants", "B3", [][]any{{"green"}})
	r.sheet.Set("Plants", "A4", [][]any{{"Borage"}})
	r.run(r.next())
	document := r.terminals[len(r.terminals)-1].stdout.String()
	r.contains(document, `"green"`)
	r.contains(document, `"Borage"`)

	r.followAll()
	r.await("the second colour", func() bool { return slices.Contains(plants(), "Runner bean red\nwhite") })
}
