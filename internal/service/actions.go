package service

import (
	"maps"
	"os"

	"flowd/actions/hive"
	"flowd/actions/launch"
	"flowd/actions/shell"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// actions wires each kind of action. A step of a kind that is not here fails, and names the kind.
func (s *Service) actions() map[workflow.ActionKind]scheduler.Action {
	env := launch.Environment(os.Environ())
	if s.config.Server {
		env = env.Clean(s.config.PassEnv)
	}
	actions := map[workflow.ActionKind]scheduler.Action{
		workflow.HiveAction: hive.New(hive.Config{
			DataDir: s.config.DataDir, Env: env, Workers: s.config.Server, MemoryLimit: s.config.MemoryLimit, JobSlots: s.config.JobSlots,
		}),
		workflow.ShellAction:       shell.New(s.config.DataDir, env),
		workflow.SubWorkflowAction: subWorkflow{s},
	}
	maps.Copy(actions, s.config.Actions)
	return actions
}
