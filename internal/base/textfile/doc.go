// Package textfile turns text files, as editors save them, into UTF-8, and reads settings from YAML.
//
// Only a byte order mark decides the encoding: UTF-16 with one is converted, and the
// mark is dropped. Any other bytes pass unchanged, valid UTF-8 or not, so a parser can
// name the line that is wrong and a file's digest does not depend on a guess.
package textfile
