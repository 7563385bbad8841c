// Code that few statements need is loaded on first use. From then on it serves at once, so that constants can be folded.

import { lazyModule } from '../base/lazy-module.ts'
import type { Call } from './expr.ts'
import type { Kernel } from './function.ts'

/** The function hands the module to `use`, and gives a promise only while the module has yet to arrive. */
export function loadOnUse<Module>(
  load: () => Promise<Module>,
): <T>(use: (module: Module) => T | Promise<T>) => T | Promise<T> {
  const find = lazyModule(load)
  return (use) => {
    const module = find()
    return module instanceof Promise ? module.then(use) : use(module)
  }
}

type CreateKernel = (call: Call) => Kernel | Promise<Kernel>

/** The `kernel` of functions that are computed in a file of their own. */
export function loadKernels(load: () => Promise<{ createKernel: CreateKernel }>): CreateKernel {
  const withModule = loadOnUse(load)
  return (call) => withModule(({ createKernel }) => createKernel(call))
}
