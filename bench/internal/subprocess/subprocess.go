// Package subprocess runs a measurement in a new process of the same executable, whose
// memory no earlier measurement has affected.
package subprocess

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
)

// jobVariable is the environment variable that passes a job to a subprocess, as JSON.
const jobVariable = "MINIUM_SUBPROCESS_JOB"

// Run passes job to [ServeJob] in a new process, and returns its result. environment has
// further variables for that process, as "name=value".
func Run[Result, Job any](ctx context.Context, job Job, environment ...string) (result Result, err error) {
	executable, err := os.Executable()
	if err != nil {
		return result, err
	}
	encoded, err := json.Marshal(job)
	if err != nil {
		return result, err
	}
	child := exec.CommandContext(ctx, executable)
	child.Env = slices.Concat(os.Environ(), environment, []string{jobVariable + "=" + string(encoded)})
	child.Stderr = os.Stderr
	output, err := child.Output()
	if err != nil {
		return result, fmt.Errorf("job %s: %w", encoded, err)
	}
	err = json.Unmarshal(output, &result)
	return result, err
}

// ServeJob calls runJob and exits if [Run] started this process, and otherwise returns.
// Call it first in main and in TestMain.
func ServeJob[Job, Result any](runJob func(Job) (Result, error)) {
	encoded := os.Getenv(jobVariable)
	if encoded == "" {
		return
	}
	var job Job
	if err := json.Unmarshal([]byte(encoded), &job); err != nil {
		log.Fatalf("%s: %v", jobVariable, err)
	}
	result, err := runJob(job)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(result)
	}
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}
