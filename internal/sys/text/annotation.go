package text

import (
	"fmt"
	"strings"
)

// Annotation returns the line that makes GitHub Actions mark a job, or with a path a line of a file.
func Annotation(level, title, path string, line int, message string) string {
	value := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer(":", "%3A", ",", "%2C")
	where := ""
	if path != "" {
		where = fmt.Sprintf("file=%s,line=%d,", property.Replace(value.Replace(path)), max(line, 1))
	}
	return Escape(fmt.Sprintf("::%s %stitle=%s::%s", level, where, title, value.Replace(message)))
}
