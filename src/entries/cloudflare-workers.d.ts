// As much of workerd's own module as the service uses.

declare module 'cloudflare:workers' {
  export class DurableObject<Env> {
    constructor(state: unknown, env: Env)
  }
  export class WorkflowEntrypoint<Env> {
    protected env: Env
    constructor(context: unknown, env: Env)
  }
}
