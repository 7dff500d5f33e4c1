/** One file before and after. The texts are exact: a BOM and CRLF are part of them. */
export interface FileChange {
  path: string;
  /** Undefined for a new file. */
  before: string | undefined;
  /** Undefined for a deleted file. */
  after: string | undefined;
  /** Set on a file that the tool manages, such as a support module. */
  isSupport?: boolean;
}
