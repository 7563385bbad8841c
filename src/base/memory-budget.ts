export { type Admit, Ledger as MemoryBudget } from './ledger.ts'
