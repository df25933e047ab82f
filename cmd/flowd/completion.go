package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"flowd/internal/auth"
	"flowd/internal/service"
	"flowd/workflow"
)

// completionTimeout keeps a server that does not answer from freezing the shell.
const completionTimeout = 2 * time.Second

// choices gives the words for an argument or a flag, each perhaps with a tab and a description.
type choices func(ctx context.Context, b backend, args []string) ([]string, error)

// addCompletions completes the arguments by the words that stand for them in each command's usage line.
func (g *globals) addCompletions(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		g.addCompletions(child)
	}
	byWord := map[string]choices{"RUN": runChoices, "[STEP]": stepChoices, "WORKFLOW": workflowChoices, "[[DATABASE.]TABLE]": tableChoices}
	words := strings.Fields(cmd.Use)[1:]
	if cmd.ValidArgsFunction == nil && slices.ContainsFunc(words, func(word string) bool { return byWord[word] != nil }) {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) >= len(words) || byWord[words[len(args)]] == nil {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return g.complete(byWord[words[len(args)]])(cmd, args, typed)
		}
	}
	byFlag := map[string]cobra.CompletionFunc{
		"workflow": g.complete(workflowChoices), "role": fixedChoices(auth.Roles),
		"plan": fixedChoices(workflow.Plans), "strict-rule": fixedChoices(workflow.StrictRules),
	}
	if cmd.Name() == "runs" {
		byFlag["status"] = fixedChoices(workflow.RunStatuses)
	}
	for name, complete := range byFlag {
		if cmd.Flags().Lookup(name) != nil {
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // it fails if the command has its own
		}
	}
}

func fixedChoices[T ~string](values []T) cobra.CompletionFunc {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

// complete offers nothing after an error, which the command itself will report.
func (g *globals) complete(list choices) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		if b, err := g.openBackend(ctx); err == nil {
			defer b.Close()
			words, _ = list(ctx, b, args)
		}
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func runChoices(ctx context.Context, b backend, _ []string) (words []string, err error) {
	page, err := b.List(ctx, service.ListRequest{})
	for _, run := range page.Runs {
		words = append(words, cobra.CompletionWithDesc(run.ID, printable(run.Workflow)+" "+string(run.Status)))
	}
	return words, err
}

func stepChoices(ctx context.Context, b backend, args []string) (words []string, err error) {
	run, err := b.Get(ctx, args[0])
	if err != nil {
		return nil, err
	}
	for _, step := range run.Steps {
		if step.Kind == workflow.ActionStep {
			words = append(words, step.Name)
		}
	}
	return words, nil
}

func workflowChoices(ctx context.Context, b backend, _ []string) (words []string, err error) {
	deployed, err := b.Workflows(ctx)
	for _, deployment := range deployed {
		words = append(words, printable(deployment.Name))
	}
	return words, err
}

func tableChoices(ctx context.Context, b backend, _ []string) (words []string, err error) {
	page, err := b.Tables(ctx, "", service.Paging{Limit: service.MaxPageSize})
	for _, table := range page.Tables {
		words = append(words, table.Database+"."+table.Name)
	}
	return words, err
}
