import * as library from 'parquet-fetch'
import { describeHosts } from './table.js'
import { visit } from './visit.js'

describeHosts((options) => visit(library, options), { browser: false })
