package expression

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
)

const (
	// costLimit is what the API server allows one validation rule, about a tenth of a second.
	costLimit = 1_000_000
	// stepsPerCheck is how often a loop looks whether its context has ended.
	stepsPerCheck = 100
)

// environment is made on first use, so that a process without expressions does not pay for it.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		ext.Encoders(), ext.Sets(), ext.Strings(), cel.OptionalTypes(),
		cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true), cel.HomogeneousAggregateLiterals(),
	)
})

// Expression is a compiled condition. It is safe for concurrent use.
type Expression struct{ program cel.Program }

// Compile reads a condition over the named variables, each of which is an object. If none is
// named, any may be used, and only the syntax is checked.
func Compile(text string, variables ...string) (*Expression, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	read := env.Parse
	if len(variables) > 0 {
		var declared []cel.EnvOption
		for _, name := range variables {
			declared = append(declared, cel.Variable(name, cel.MapType(cel.StringType, cel.DynType)))
		}
		env, err = env.Extend(declared...)
		if err != nil {
			return nil, err
		}
		read = env.Compile
	}
	tree, issues := read(text)
	if issues.Err() != nil {
		return nil, fmt.Errorf("%q is not valid CEL: %s", text, describe(issues))
	}
	if result := tree.OutputType(); tree.IsChecked() && !result.IsAssignableType(cel.BoolType) {
		return nil, fmt.Errorf("%q gives a %s, and has to give true or false", text, result)
	}
	program, err := env.Program(tree, cel.CostLimit(costLimit), cel.InterruptCheckFrequency(stepsPerCheck))
	if err != nil {
		return nil, fmt.Errorf("%q is not valid CEL: %w", text, err)
	}
	return &Expression{program}, nil
}

// describe puts the issues on one line. CEL's own text draws an arrow below each.
func describe(issues *cel.Issues) string {
	var parts []string
	for _, issue := range issues.Errors() {
		parts = append(parts, fmt.Sprintf("%s (at %d:%d)", issue.Message, issue.Location.Line(), issue.Location.Column()+1))
	}
	return strings.Join(parts, "; ")
}

// Holds evaluates the condition. The variables are trees of decoded JSON. Reading a field that
// they lack is an error.
func (e *Expression) Holds(ctx context.Context, variables map[string]any) (bool, error) {
	result, _, err := e.program.ContextEval(ctx, variables)
	if err != nil {
		return false, err
	}
	holds, isBool := result.Value().(bool)
	if !isBool {
		return false, fmt.Errorf("it gives a %s, and has to give true or false", result.Type().TypeName())
	}
	return holds, nil
}
