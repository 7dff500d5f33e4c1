/** What shapes the generated code. */
export interface Settings {
  /** Whether 2025-11-25 clients are still served. */
  legacy: 'serve' | 'reject';
  /** Where the state behind a handle lives. */
  store: 'memory' | 'redis';
  /** Whether the user named the store, and so asks that a migrated server move to it. */
  isStoreNamed?: boolean;
  /** Whether a bridged entry or a held ask, which need one process, is a blocker. The Redis store implies it. */
  stateless: boolean;
  /** The name of the handle argument. */
  handleName?: string;
  /** The lifetime in milliseconds of lists that are provably static. */
  cacheTtl?: number;
}
