/** The names of calls that give a connection, a process or the like. */
export const OPENS =
  /^(?:spawn|fork|launch\w*|new(?:Page|Context)|connect|create(?:Connection|ReadStream|WriteStream|Interface|Server)|getConnection|open|opendir|watch|Worker|WebSocket|setTimeout|setInterval)$/;
