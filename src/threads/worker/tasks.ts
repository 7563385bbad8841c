import type { Task } from '../../formats/tasks.ts'

/** Loads each task that the pool's workers can run, by its name. Any other task runs on the thread that asks for it. */
export const TASKS: Record<string, () => Promise<Task<never, unknown>>> = {}
