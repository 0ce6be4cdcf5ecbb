package settings

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

var lenient = Dialect{Comments: true, ByteOrderMark: true}

func TestJSONAdditionsFollowTheFilesStyle(t *testing.T) {
	for before, after := range map[string]string{
		"{}\n":                              "{\n  \"a\": [\n    \"<&>\"\n  ]\n}\n",
		`{"z":1e999,"n":12345678901234567}`: `{"z":1e999,"n":12345678901234567,"a":["<&>"]}`,
		"\ufeff{\r\n\t\"z\": 1\r\n}":        "\ufeff{\r\n\t\"z\": 1,\r\n\t\"a\": [\r\n\t\t\"<&>\"\r\n\t]\r\n}",
		"{\n  \"z\": 1 // why\n}\n// end":   "{\n  \"z\": 1, // why\n  \"a\": [\n    \"<&>\"\n  ]\n}\n// end",
		"{\"z\":1 // why\n}":                "{\"z\":1, // why\n\"a\":[\"<&>\"]\n}",
	} {
		doc, err := ParseJSON(before, lenient)
		if err != nil {
			t.Fatal(err)
		}
		if err := doc.Set("<&>", "a", -1); err != nil || doc.String() != after {
			t.Errorf("%q became %q, %v", before, doc, err)
		}
	}
}

func TestJSONNamesWhatItsProgramWouldNotLoad(t *testing.T) {
	for text, cause := range map[string]string{
		"\ufeff{}":                   "byte order mark",
		"{/**/}":                     "comments",
		"{\"a\": [\n1,\n]}":          "line 2: the runtime does not load a file with a comma",
		"{\n\"a\" 1}":                "line 2",
		"[]":                         "not a JSON object",
		strings.Repeat("[", 200_000): "too many brackets",
	} {
		if _, err := ParseJSON(text, Dialect{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.20q: want %q, got %v", text, cause, err)
		}
	}
}

// editsJSON adds a key, takes it out again, and then takes out the file's own keys.
func editsJSON(t *testing.T, text string) {
	doc, err := ParseJSON(text, lenient)
	if err != nil {
		return
	}
	want := doc.Tree()
	if strings.TrimSpace(strings.TrimPrefix(text, byteOrderMark)) != "" && doc.String() != text {
		t.Fatalf("%q is read as %q", text, doc)
	}
	check := func() {
		t.Helper()
		again, err := ParseJSON(doc.String(), lenient)
		if err != nil || !reflect.DeepEqual(again.Tree(), want) {
			t.Fatalf("%q became %q: %v", text, doc, err)
		}
	}
	if _, taken := want["added"]; taken || doc.Set(true, "added", -1) != nil {
		return
	}
	want["added"] = []any{true}
	check()
	doc.Delete("added")
	delete(want, "added")
	check()
	if strings.Count(doc.String(), "/") != strings.Count(text, "/") {
		t.Fatalf("%q lost a comment: %q", text, doc)
	}
	for key := range doc.Tree() {
		for doc.find([]any{key}) != nil {
			doc.Delete(key)
		}
		delete(want, key)
		check()
	}
}

func editsTOML(t *testing.T, text string) {
	doc, err := ParseTOML(text)
	if err != nil || strings.Contains(text, mark) || strings.Contains(text, "nan") {
		return
	}
	want, _ := doc.Tree()
	for _, keys := range [][]string{{"added"}, {"a", "added"}, {"a", "b", `"c.d"`, "added"}} {
		if want.Get(keys...) != nil || doc.Set("x\\\"", keys...) != nil {
			continue
		}
		// Where a is a list of tables, the key lands out of Get's reach.
		if got, err := doc.Tree(); err == nil && got.Get(keys...) != "x\\\"" && !strings.Contains(text, "[[") {
			t.Fatalf("%q became %q", text, doc)
		}
	}
	if doc.Withdraw(func([]string) bool { return true }); doc.String() != text {
		t.Fatalf("%q came back as %q", text, doc)
	}
}

func TestTOMLKeysLandInTheirTable(t *testing.T) {
	for before, after := range map[string]string{
		"":                                "[a] # gitlatch\nk = 1 # gitlatch\n",
		"[a]\r\nz = 0\r\n[b]":             "[a]\r\nk = 1 # gitlatch\r\nz = 0\r\n[b]",
		"a.z = 0\n[b]\n":                  "a.z = 0\na.k = 1 # gitlatch\n[b]\n",
		"['a']\nk = [\n0]\n":              "['a']\nk = 1 # gitlatch\n",
		"[a]\nk = 1 # mine\n":             "[a]\nk = 1 # mine\n",
		"s = '''\n[a]\n'''\n":             "s = '''\n[a]\n'''\n[a] # gitlatch\nk = 1 # gitlatch\n",
		"l = [\n[\"a\"]\n]\n[a.b]\nk=0\n": "l = [\n[\"a\"]\n]\n[a.b]\nk=0\n[a] # gitlatch\nk = 1 # gitlatch\n",
	} {
		doc, err := ParseTOML(before)
		if err != nil {
			t.Fatal(err)
		}
		if err := doc.Set(int64(1), "a", "k"); err != nil || doc.String() != after {
			t.Errorf("%q became %q, %v", before, doc, err)
		}
	}
}

func TestGeneratedFilesSurviveEdits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	gap := func() string { return pick("", "", " ", "\n  ", "\r\n\t", " // c\n", "/* c */", "\n/* c */ ") }
	for range 2000 {
		var members, lines []string
		for range random.IntN(4) {
			members = append(members, gap()+pick(`"a"`, `"b"`, `"\u0061"`)+gap()+":"+gap()+pick("1.0", "[]", "null", `{"a":[1]}`)+gap())
			lines = append(lines, pick("", "# c", "#:schema x", "[a]", "[a.b]", "[[t]]", "a.z = 1", "a = {z = 1}", "z = [\n[1], # ]\n]", "s = \"\"\"\n[a]\n\"\"\""))
		}
		text := pick("", byteOrderMark) + gap() + "{" + strings.Join(members, ",") + gap() + "}" + gap()
		if _, err := ParseJSON(text, lenient); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		editsJSON(t, text)
		editsTOML(t, pick("", byteOrderMark)+strings.Join(lines, pick("\n", "\r\n"))+pick("", "\n"))
	}
}

func FuzzJSON(f *testing.F) {
	f.Add("{\n  \"a\": [1, {}], // c\n  \"b\": null\n}\n")
	f.Fuzz(editsJSON)
}

func FuzzTOML(f *testing.F) {
	f.Add("x = [\n1]\n[a]\nb.c = '''\n'''\n[[d]]\n")
	f.Fuzz(editsTOML)
}
