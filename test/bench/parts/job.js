import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

/** Runs a job of `job-process.js` in a fresh process, whose peak memory is then the job's own. */
export async function runJob(name, input) {
  const script = fileURLToPath(new URL('./job-process.js', import.meta.url))
  const { stdout } = await promisify(execFile)(process.execPath, [script, name, JSON.stringify(input)])
  return JSON.parse(stdout)
}
