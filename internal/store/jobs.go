package store

import (
	"superagent/internal/core"
	"superagent/internal/store/wake"
)

var jobs = newTable(
	"jobs",
	`id space audience origins key session task tool machine state offline stop code size created ended
	turn summary args output
	powers privilege service hushed`,
	func(j *core.Job) []any {
		return []any{
			&j.ID, &j.Space, &j.Audience, stated{&j.Origins}, &j.Key, &j.Session, &j.Task, &j.Tool, &j.Machine, &j.State,
			&j.Offline, &j.Stop, &j.Code, &j.Size, stamp{&j.Created}, stamp{&j.Ended}, &j.Turn, &j.Summary, &j.Args,
			&j.Output,
			asJSON{&j.Powers}, &j.Privilege, &j.Service, &j.Hushed,
		}
	},
)

// AddJob stores j and sets its ID.
func (tx *Tx) AddJob(j *core.Job) { jobs.insert(tx, j) }

// SaveJob writes j back.
func (tx *Tx) SaveJob(j core.Job) { jobs.update(tx, j) }

// Job finds a job.
func (snap *Snapshot) Job(id core.JobID) (core.Job, bool) { return jobs.get(snap, id) }

// LiveJobs lists a session's jobs that have not ended.
func (snap *Snapshot) LiveJobs(session core.SessionID) []core.Job {
	return jobs.all(snap, `WHERE ended = 0 AND session = ? ORDER BY id`, session)
}

// BusyJobs is LiveJobs without the services.
func (snap *Snapshot) BusyJobs(session core.SessionID) []core.Job {
	return jobs.all(snap, `WHERE ended = 0 AND session = ? AND NOT service ORDER BY id`, session)
}

// LiveJobsOn lists the jobs on a machine that have not ended.
func (snap *Snapshot) LiveJobsOn(machine string) []core.Job {
	return jobs.all(snap, `WHERE ended = 0 AND machine = ?`, machine)
}

// TaskJobs lists a task's jobs, newest first.
func (snap *Snapshot) TaskJobs(task core.TaskID, limit int) []core.Job {
	return jobs.all(snap, `WHERE task = ? ORDER BY id DESC LIMIT ?`, task, limit)
}

// CountCalls counts the jobs that one tool has made for a task and its sub-workers.
func (snap *Snapshot) CountCalls(root core.TaskID, tool string) int {
	return value[int](snap,
		`SELECT count(*) FROM jobs WHERE tool = ? AND task IN (SELECT id FROM tasks WHERE id = ? OR root = ?)`, tool, root,
		root)
}

// DropOutput empties a job's output here, and notes that its machine has yet to delete the rest.
func (tx *Tx) DropOutput(id core.JobID) {
	tx.exec(`UPDATE jobs SET output = '' WHERE id = ?`, id)
	tx.exec(`INSERT INTO doomed_outputs (job) VALUES (?) ON CONFLICT DO NOTHING`, id)
	tx.Wake(wake.Retain, 0)
}

// DoomedOutputs lists the jobs whose output their machines have yet to delete.
func (snap *Snapshot) DoomedOutputs() []core.Job {
	return jobs.all(snap, `WHERE id IN (SELECT job FROM doomed_outputs) ORDER BY id`)
}

// OutputDeleted records that a machine has done so. A job that was still running has written its
// output here again, so that is emptied once more.
func (tx *Tx) OutputDeleted(id core.JobID) {
	tx.exec(`UPDATE jobs SET output = '' WHERE id = ?`, id)
	tx.exec(`DELETE FROM doomed_outputs WHERE job = ?`, id)
}

// CountFamilyJobs is the number of FamilyJobs.
func (snap *Snapshot) CountFamilyJobs(root core.TaskID) int {
	return value[int](snap, `SELECT count(*) FROM jobs `+ofFamily, root, root)
}

const ofFamily = `WHERE ended = 0 AND session IN (SELECT session FROM tasks WHERE id = ? OR root = ?)`

// FamilyJobs lists the jobs of a task and its sub-workers that have not ended.
func (snap *Snapshot) FamilyJobs(root core.TaskID) []core.Job {
	return jobs.all(snap, ofFamily+` ORDER BY id`, root, root)
}
