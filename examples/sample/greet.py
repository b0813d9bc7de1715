class Greeter:
    def greet(self, name):
        print("Hello, " + name)
