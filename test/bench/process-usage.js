// What Linux knows of another process. Elsewhere these give undefined.

import { existsSync, readFileSync } from 'node:fs'

const TICK_MILLISECONDS = 10

function read(pid, file) {
  const path = `/proc/${pid}/${file}`
  return existsSync(path) ? readFileSync(path, 'utf8') : undefined
}

export function peakResidentBytes(pid) {
  const kibibytes = read(pid, 'status')?.match(/VmHWM:\s*(\d+)/)?.[1]
  return kibibytes && kibibytes * 1024
}

export function cpuMilliseconds(pid) {
  const fields = read(pid, 'stat')?.split(') ')[1].split(' ')
  return fields && (Number(fields[11]) + Number(fields[12])) * TICK_MILLISECONDS
}

/** Memory that no file backs, and that the process shares with no other. */
export function privateBytes(pid) {
  return 1024 * (read(pid, 'status')?.match(/RssAnon:\s*(\d+)/)?.[1] ?? 0)
}

const childPids = (pid) => read(pid, `task/${pid}/children`)?.split(' ').filter(Boolean) ?? []

export function childPid(name) {
  return childPids(process.pid).find((pid) => read(pid, 'comm')?.trim() === name)
}

/** The processes below a Chromium that hold its tabs. */
export function rendererPids(pid) {
  return read(pid, 'cmdline')?.includes('--type=renderer') ? [pid] : childPids(pid).flatMap(rendererPids)
}
