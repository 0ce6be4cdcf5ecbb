package snapshot

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gitlatch/internal/sys/files"
)

// Version 1 differs only in that it has one mirror.
var manifestFormat = files.Format{Name: "gitlatch-snapshot-manifest", Version: 2}

func (p *Plan) write(path, workTree string) error {
	rows := [][]string{{"head", workTree, p.Before.Branch, p.Before.Commit, p.After.Branch, p.After.Commit}}
	for _, entry := range p.Paths {
		rows = append(rows, []string{"path", entry.Name, string(entry.Work), strings.Join(entry.Index, ","),
			strconv.FormatBool(entry.SetIndex), strconv.FormatBool(entry.Intended), strconv.FormatBool(entry.Lost)})
	}
	for _, name := range p.Doomed {
		rows = append(rows, []string{"doomed", name})
	}
	for _, name := range slices.Sorted(maps.Keys(p.folders)) {
		rows = append(rows, []string{"folder", name, strconv.FormatUint(uint64(p.folders[name]), 8)})
	}
	for _, stash := range p.Stashes {
		rows = append(rows, []string{"stash", stash.Commit, stash.Subject})
	}
	for _, branch := range p.Branches {
		rows = append(rows, []string{"branch", branch.Name, branch.Commit, branch.Remote, branch.Merge})
	}
	for name, content := range p.Pending {
		rows = append(rows, []string{"pending", name, content})
	}
	return manifestFormat.Write(path, rows, 0o600)
}

func readPlan(path string) (*Plan, error) {
	rows, err := manifestFormat.Read(path)
	p := &Plan{Pending: map[string]string{}, folders: map[string]fs.FileMode{}}
	for _, row := range rows {
		switch kind, n := row[0], len(row)-1; {
		case kind == "head" && n == 5:
			p.WorkTree, p.Before, p.After = row[1], Head{row[2], row[3]}, Head{row[4], row[5]}
		case kind == "path" && n == 6 && filepath.IsLocal(row[1]):
			p.Paths = append(p.Paths, Path{row[1], Work(row[2]), strings.FieldsFunc(row[3], func(r rune) bool { return r == ',' }),
				row[4] == "true", row[5] == "true", row[6] == "true"})
		case kind == "doomed" && n == 1 && filepath.IsLocal(row[1]):
			p.Doomed = append(p.Doomed, row[1])
		case kind == "folder" && n == 2 && filepath.IsLocal(row[1]):
			mode, _ := strconv.ParseUint(row[2], 8, 32)
			p.folders[row[1]] = fs.FileMode(mode)
		case kind == "stash" && n == 2:
			p.Stashes = append(p.Stashes, Stash{row[1], row[2]})
		case kind == "branch" && n == 4:
			p.Branches = append(p.Branches, Branch{row[1], row[2], row[3], row[4]})
		case kind == "pending" && n == 2 && slices.Contains(pendingFiles, row[1]):
			p.Pending[row[1]] = row[2]
		default:
			return nil, fmt.Errorf("%s: %w", path, files.ErrDamaged)
		}
	}
	return p, err
}
