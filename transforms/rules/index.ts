import type { Check } from '../transform.js';
import { listPerConnection } from './list-per-connection.js';

export const RULES: Check[] = [listPerConnection];
