export async function usableThreads() {
  return 1;
}
