import { unsupported } from '../errors.ts'
import { QueryParser } from './queries.ts'
import type { Action, Conflict, Statement, Term } from './syntax.ts'

/** DuckDB's other statements. */
const LACKING =
  `ALTER ANALYZE ATTACH BEGIN CALL CHECKPOINT COMMENT COMMIT COPY DEALLOCATE DETACH EXECUTE EXPORT IMPORT INSTALL
  LOAD MERGE PRAGMA PREPARE RESET ROLLBACK SET TRUNCATE USE VACUUM`.split(/\s+/)

export function parseStatements(sql: string): Statement[] {
  return new StatementParser(sql).statements()
}

export function parseTerm(sql: string): Term {
  return new QueryParser(sql).term()
}

class StatementParser extends QueryParser {
  statements(): Statement[] {
    const statements: Statement[] = []
    for (let at = this.peek(); at.kind !== 'end'; at = this.peek()) {
      if (this.accept(';')) continue
      this.tables = []
      statements.push({ ...this.#action(), at, tables: this.tables })
      if (this.peek().kind !== 'end' && !this.sees(';')) throw this.unexpected('the end of the statement')
    }
    return statements
  }

  #action(): Action {
    this.refuse(...LACKING)
    if (this.accept('CREATE')) return this.#create()
    if (this.accept('DROP')) {
      const what = this.#object('DROP')
      const mayLack = this.accept('IF', 'EXISTS')
      const name = this.dottedName()
      return { kind: 'drop', what, name, mayLack, cascade: this.acceptOne('CASCADE', 'RESTRICT') === 'cascade' }
    }
    if (this.sees('EXPLAIN', 'ANALYZE')) throw unsupported('EXPLAIN ANALYZE', this.peek(), 'Use metrics().')
    return { kind: this.accept('EXPLAIN') ? 'explain' : 'query', query: this.query() }
  }

  #create(): Action {
    const replaces = this.accept('OR', 'REPLACE')
    this.acceptOne('TEMP', 'TEMPORARY')
    const what = this.#object('CREATE')
    const ifExists: Conflict = replaces ? 'replace' : this.accept('IF', 'NOT', 'EXISTS') ? 'keep' : 'fail'
    const name = this.dottedName()
    if (what === 'schema') return { kind: 'createSchema', name, ifExists }
    if (this.sees('(') && this.seesName(2)) throw unsupported('CREATE TABLE without AS SELECT', this.peek())
    const columns = this.columnNames()
    this.expect('AS')
    return { kind: 'create', what, name, ifExists, columns, query: this.query() }
  }

  #object(verb: string): 'table' | 'view' | 'schema' {
    const what = this.acceptOne('TABLE', 'VIEW', 'SCHEMA')
    if (what) return what
    const { key } = this.peek()
    const isLacking = /^(MACRO|FUNCTION|INDEX|UNIQUE|SEQUENCE|TYPE|SECRET)$/.test(key)
    throw isLacking ? unsupported(`${verb} ${key}`, this.peek()) : this.unexpected('TABLE, VIEW or SCHEMA')
  }
}
