extern "C" void first();
extern "C" void second();

int main() {
  first();
  second();
}
