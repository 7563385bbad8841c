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

export function childPid(name) {
  const children = read(process.pid, `task/${process.pid}/children`)?.split(' ')
  return children?.find((pid) => pid && read(pid, 'comm')?.trim() === name)
}
